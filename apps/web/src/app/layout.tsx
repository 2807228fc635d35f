import type { Metadata, Viewport } from "next";
import type { ReactNode } from "react";
import { Providers } from "../shell/providers.tsx";
import "./globals.css";

export const metadata: Metadata = {
  description: "Background coding agents, self-hosted",
  manifest: "/manifest.webmanifest",
  appleWebApp: { title: "Nightjar" },
};

export const viewport: Viewport = { viewportFit: "cover", interactiveWidget: "resizes-content" };

export default function RootLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    // The theme's class is set before React starts.
    <html lang="en" suppressHydrationWarning>
      <body>
        <Providers>{children}</Providers>
      </body>
    </html>
  );
}
