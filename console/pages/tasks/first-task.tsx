import { Button, Code, Group, Paper, SimpleGrid, Stack, Text, TextInput, Title } from "@mantine/core";
import { IconArrowRight, IconListDetails, IconPlus, IconWorld } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { Link, useNavigate } from "react-router";
import { Empty } from "../../parts/empty.tsx";
import { useIdentity, useMay } from "../../session/identity.ts";
import { defineText } from "../../text/language.ts";
import { addressIn } from "./address.ts";

const useText = defineText({
  add: ["New task", "新建任务"],
  title: ["Make your first task", "创建第一个任务"],
  hint: [
    "Give the address of a page, and click the values that you want from it.",
    "输入网页地址，然后点选想要提取的内容。",
  ],
  address: ["Address of a page", "网页地址"],
  wrong: ["That is not a web address.", "这不是有效的网页地址。"],
  open: ["Open the page", "打开页面"],
  starter: ["From a starter", "从示例开始"],
  starterHint: [
    "Adapt a task for a shop, a news site, documentation or a JSON API in the editor.",
    "在编辑器中修改现成的任务：商店、新闻、文档或 JSON API。",
  ],
  choose: ["Choose a starter", "选择示例"],
  terminal: ["From the command line", "使用命令行"],
  terminalHint: [
    "A task is a short TOML file. It shows here once it is submitted.",
    "任务就是一个简短的 TOML 文件，提交后会显示在这里。",
  ],
  none: ["No tasks yet", "还没有任务"],
  noneHint: ["Your role may only read. An operator can make the first.", "你的角色只能查看，请联系操作员创建任务。"],
});

export function NewTask(): ReactNode {
  const text = useText();
  return (
    useMay()("operator") && (
      <Button component={Link} to="/new" leftSection={<IconPlus size={14} />}>
        {text.add}
      </Button>
    )
  );
}

/** What a tenant with no task sees. */
export function FirstTask(): ReactNode {
  const text = useText();
  const key = useIdentity().actor === "local" ? "" : " --key KEY";
  const server = new URL(".", location.href).href.replace(/\/$/, "");
  if (!useMay()("operator"))
    return (
      <Paper flex="none">
        <Empty icon={IconListDetails} title={text.none} hint={text.noneHint} />
      </Paper>
    );
  return (
    <Paper flex="none" px="lg" py={44}>
      <Stack maw={720} mx="auto" gap={36}>
        <Stack gap={6}>
          <Title order={2} fz="xl">
            {text.title}
          </Title>
          <Text c="dimmed">{text.hint}</Text>
          <AddressBox />
        </Stack>
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xl">
          <Way title={text.starter} hint={text.starterHint}>
            <Button component={Link} to="/new" variant="default" w="fit-content">
              {text.choose}
            </Button>
          </Way>
          <Way title={text.terminal} hint={text.terminalHint}>
            <Code block style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
              {`spinneret submit task.toml \\\n  --server ${server}${key}`}
            </Code>
          </Way>
        </SimpleGrid>
      </Stack>
    </Paper>
  );
}

function AddressBox(): ReactNode {
  const text = useText();
  const navigate = useNavigate();
  const [typed, setTyped] = useState("");
  const [wrong, setWrong] = useState(false);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const url = addressIn(typed);
        if (url) void navigate(`/build?${new URLSearchParams({ url })}`, { state: { load: true } });
        setWrong(!url);
      }}
    >
      <Group gap="xs" mt="xs" align="start">
        <TextInput
          aria-label={text.address}
          placeholder="https://shop.example/products"
          inputMode="url"
          autoCapitalize="none"
          spellCheck={false}
          size="sm"
          flex="1 1 220px"
          leftSection={<IconWorld size={16} stroke={1.5} />}
          error={wrong && text.wrong}
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            setWrong(false);
          }}
        />
        <Button type="submit" size="sm" rightSection={<IconArrowRight size={14} />}>
          {text.open}
        </Button>
      </Group>
    </form>
  );
}

function Way({ title, hint, children }: { title: string; hint: string; children: ReactNode }): ReactNode {
  return (
    <Stack gap={6}>
      <Title order={3}>{title}</Title>
      <Text c="dimmed" size="sm">
        {hint}
      </Text>
      {children}
    </Stack>
  );
}
