import {
  Button,
  Center,
  Checkbox,
  Code,
  Divider,
  Group,
  Paper,
  PasswordInput,
  Stack,
  Text,
  Title,
} from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { call } from "../api/client.ts";
import { Problem } from "../parts/problem.tsx";
import { Brand } from "../shell/brand.tsx";
import { Preferences } from "../shell/preferences.tsx";
import { defineText } from "../text/language.ts";
import { credentials } from "./credentials.ts";
import { goToProvider, hasProvider } from "./provider.ts";

const useText = defineText({
  signIn: ["Sign in", "登录"],
  withProvider: ["Sign in with your organisation", "使用组织账号登录"],
  or: ["or", "或"],
  key: ["API key", "API 密钥"],
  remember: ["Remember it on this device", "在此设备上记住密钥"],
  notAKey: [
    "A key has no spaces, and only Latin letters, digits and signs.",
    "密钥不含空格，只由英文字母、数字和符号组成。",
  ],
  noKey: [
    "No key yet? Ask an administrator, or make one on the server:",
    "还没有密钥？请联系管理员，或在服务器上创建：",
  ],
});

/** The server writes it into the page, since only it knows where its store is. */
const KEY_COMMAND = decodeURIComponent(
  document.querySelector<HTMLMetaElement>('meta[name="key-command"]')?.content ?? "",
);

export function SignIn({ refusal }: { refusal: Error | null }): ReactNode {
  const text = useText();
  const [typed, setTyped] = useState("");
  const [remember, setRemember] = useState(false);
  const attempt = useMutation({
    mutationFn: async (key: string) => {
      if (!/^[!-~]+$/.test(key)) throw new Error(text.notAKey);
      await call("whoAmI", {}, { as: { key, tenant: "" } });
      credentials.signIn(key, remember);
    },
  });
  const { data: offered } = useQuery({ queryKey: ["hasProvider"], queryFn: hasProvider });
  const departure = useMutation({ mutationFn: goToProvider });
  return (
    <Center mih="100dvh" p="md" component="main">
      <Stack w={400}>
        <Group justify="space-between">
          <Brand />
          <Preferences />
        </Group>
        <Paper
          p="lg"
          component="form"
          onSubmit={(event) => {
            event.preventDefault();
            attempt.mutate(typed.trim().replace(/^Bearer\s+/i, ""));
          }}
        >
          <Stack>
            <Title order={1}>{text.signIn}</Title>
            {offered && (
              <>
                <Button size="sm" loading={departure.isPending} onClick={() => departure.mutate()}>
                  {text.withProvider}
                </Button>
                <Problem error={departure.error} />
                <Divider label={text.or} />
              </>
            )}
            <PasswordInput
              label={text.key}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
              size="sm"
              autoFocus
              required
              withAsterisk={false}
            />
            <Checkbox label={text.remember} checked={remember} onChange={({ target }) => setRemember(target.checked)} />
            <Problem error={attempt.isIdle ? refusal : attempt.error} />
            <Button type="submit" size="sm" variant={offered ? "default" : undefined} loading={attempt.isPending}>
              {text.signIn}
            </Button>
          </Stack>
        </Paper>
        <Text c="dimmed" size="xs" component="div">
          {text.noKey}
          <Code block mt={6} style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
            {KEY_COMMAND}
          </Code>
        </Text>
      </Stack>
    </Center>
  );
}
