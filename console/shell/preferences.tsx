import { Button, Group, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconMoon, IconSun } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { IconButton } from "../parts/icon-button.tsx";
import { defineText, setLanguage, useLanguage } from "../text/language.ts";

const useText = defineText({ light: ["Light theme", "浅色主题"], dark: ["Dark theme", "深色主题"] });

export function Preferences(): ReactNode {
  const text = useText();
  const language = useLanguage() === "en" ? "zh-CN" : "en";
  const scheme = useComputedColorScheme("light", { getInitialValueInEffect: false }) === "dark" ? "light" : "dark";
  const { setColorScheme } = useMantineColorScheme();
  return (
    <Group gap={2} wrap="nowrap">
      <Button variant="subtle" color="gray" px={8} lang={language} onClick={() => setLanguage(language)}>
        {language === "en" ? "English" : "中文"}
      </Button>
      <IconButton
        label={text[scheme]}
        icon={scheme === "dark" ? IconMoon : IconSun}
        onClick={() => setColorScheme(scheme)}
      />
    </Group>
  );
}
