import { Center, Loader, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useSyncExternalStore } from "react";
import type { Identity } from "../../proto/messages.ts";
import { call, hasStatus } from "../api/client.ts";
import { queries } from "../api/queries.ts";
import { defineText } from "../text/language.ts";
import { type Credentials, credentials } from "./credentials.ts";
import { IdentityContext } from "./identity.ts";
import { SignIn } from "./sign-in.tsx";

const useText = defineText({ waiting: ["Waiting for the server", "正在等待服务器"] });
const isRefusal = (error: unknown): boolean => hasStatus(error, "UNAUTHENTICATED", "PERMISSION_DENIED", "NOT_FOUND");

// Nothing that one key or tenant has read may show under another.
credentials.subscribe(() => queries.clear());

// A key may be revoked at any time, or its tenant deleted. Asking again who we are then leads to the sign-in.
queries.getQueryCache().subscribe(({ type, query: { state, queryKey } }) => {
  const lost = hasStatus(state.error, "UNAUTHENTICATED") || state.error?.message.startsWith("there is no tenant");
  if (type === "updated" && queryKey[0] !== "whoAmI" && lost)
    void queries.invalidateQueries({ queryKey: ["whoAmI"] }, { cancelRefetch: false });
});

/** What is left from an earlier installation at this address must not lock anyone out of one that needs no key. */
async function identify({ key, tenant }: Credentials, signal: AbortSignal): Promise<Identity> {
  try {
    const identity = await call("whoAmI", {}, { signal });
    credentials.admit(identity.actor);
    return identity;
  } catch (error) {
    if (hasStatus(error, "UNAUTHENTICATED")) credentials.refused(key);
    // The tenant that the cluster's administrator acted for has been deleted.
    if (tenant && hasStatus(error, "NOT_FOUND")) credentials.actFor("");
    if ((key || tenant) && isRefusal(error))
      await call("whoAmI", {}, { signal, as: { key: "", tenant: "" } }).then(
        () => credentials.signOut(),
        () => {},
      );
    throw error;
  }
}

/** Shows its children only to a caller whom the server knows. */
export function Gate({ children }: { children: ReactNode }): ReactNode {
  const text = useText();
  const given = useSyncExternalStore(credentials.subscribe, credentials.get);
  const { data, error, failureReason } = useQuery({
    queryKey: ["whoAmI", given],
    queryFn: ({ signal }) => identify(given, signal),
    retry: (_, cause) => !isRefusal(cause),
    retryDelay: 2000,
    refetchOnWindowFocus: ({ state }) => !state.error,
  });
  if (isRefusal(error)) return <SignIn refusal={given.key || !hasStatus(error, "UNAUTHENTICATED") ? error : null} />;
  if (data)
    return (
      <IdentityContext key={data.tenant} value={data}>
        {children}
      </IdentityContext>
    );
  return (
    <Center h="100dvh" component="main">
      {failureReason && (
        <Stack align="center" role="status">
          <Loader size="sm" />
          <Text c="dimmed">{text.waiting}</Text>
        </Stack>
      )}
    </Center>
  );
}
