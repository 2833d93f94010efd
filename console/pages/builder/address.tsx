import { Button, Group, TextInput } from "@mantine/core";
import { IconWorld } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { defineText } from "../../text/language.ts";
import { addressIn } from "../tasks/address.ts";

const useText = defineText({
  address: ["Address of the page", "页面地址"],
  load: ["Load", "加载"],
  wrong: ["Give an http or https address", "请输入 http 或 https 地址"],
});

export interface AddressProps {
  first: string;
  loading?: boolean;
  /** As the only thing on the page. */
  alone?: boolean;
  onLoad: (url: string) => void;
}

export function Address({ first, loading, alone, onLoad }: AddressProps): ReactNode {
  const text = useText();
  const [typed, setTyped] = useState(first);
  const [wrong, setWrong] = useState(false);
  const size = alone ? "sm" : "xs";
  return (
    <Group
      component="form"
      gap={6}
      align="start"
      wrap="nowrap"
      {...(alone ? { w: "min(100%, 520px)", mt: "xs" } : { flex: "1 1 220px" })}
      onSubmit={(event) => {
        event.preventDefault();
        const url = addressIn(typed);
        setWrong(!url);
        if (url) onLoad(url);
      }}
    >
      <TextInput
        flex={1}
        ta="left"
        size={size}
        inputMode="url"
        spellCheck={false}
        autoFocus={alone}
        aria-label={text.address}
        placeholder="https://shop.example/products"
        leftSection={<IconWorld size={14} />}
        value={typed}
        error={wrong && text.wrong}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Button type="submit" size={size} variant={alone ? "filled" : "default"} loading={loading}>
        {text.load}
      </Button>
    </Group>
  );
}
