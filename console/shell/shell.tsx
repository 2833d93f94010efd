import { AppShell, Box, Burger, Button, Group } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { type ReactNode, useRef } from "react";
import { Outlet } from "react-router";
import { useConnection } from "../api/live.ts";
import { defineText } from "../text/language.ts";
import { Account } from "./account.tsx";
import { Brand } from "./brand.tsx";
import { LostConnection } from "./connection.tsx";
import { Navigation } from "./navigation.tsx";
import classes from "./shell.module.css";

const useText = defineText({ skip: ["Skip to the content", "跳到正文"], menu: ["Menu", "菜单"] });

export function Shell(): ReactNode {
  const text = useText();
  const [open, menu] = useDisclosure();
  const connection = useConnection();
  const main = useRef<HTMLElement>(null);
  return (
    <AppShell
      header={{ height: { base: 44, sm: 0 } }}
      navbar={{ width: 188, breakpoint: "sm", collapsed: { mobile: !open } }}
      padding="lg"
    >
      <Button className={classes.skip} onClick={() => main.current?.focus()}>
        {text.skip}
      </Button>
      <AppShell.Header hiddenFrom="sm">
        <Group h="100%" px="md">
          <Burger size="sm" opened={open} onClick={menu.toggle} aria-label={text.menu} />
          <Brand />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" className={classes.menu} data-open={open} aria-label={text.menu}>
        <Box px={8} py={10} visibleFrom="sm">
          <Brand />
        </Box>
        <AppShell.Section grow>
          <Navigation onGo={menu.close} />
        </AppShell.Section>
        <Account />
      </AppShell.Navbar>
      {connection === "lost" && <LostConnection />}
      <AppShell.Main ref={main} tabIndex={-1} className={classes.main} data-connection={connection}>
        <Outlet />
      </AppShell.Main>
    </AppShell>
  );
}
