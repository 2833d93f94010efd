import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "./shell/global.css";
import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router/dom";
import { queries } from "./api/queries.ts";
import { router } from "./routes.tsx";
import { Gate } from "./session/gate.tsx";
import { returnFromProvider } from "./session/provider.ts";
import { STYLE_NONCE } from "./shell/nonce.ts";
import { colors, theme } from "./shell/theme.ts";

function render(problem?: Error): void {
  createRoot(document.getElementById("root")!).render(
    <MantineProvider
      theme={theme}
      cssVariablesResolver={colors}
      defaultColorScheme="auto"
      getStyleNonce={() => STYLE_NONCE}
    >
      <QueryClientProvider client={queries}>
        <Notifications position="bottom-right" />
        <Gate problem={problem}>
          <RouterProvider router={router} />
        </Gate>
      </QueryClientProvider>
    </MantineProvider>,
  );
}

returnFromProvider().then((reloading) => reloading || render(), render);
