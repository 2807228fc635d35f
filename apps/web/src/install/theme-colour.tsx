"use client";

import { useTheme } from "next-themes";
import { type ReactNode, useEffect } from "react";

/** The top bar's, which the window's own title bar continues. */
const COLOURS = { light: "#ffffff", dark: "#17161f" };

/** It follows the system until the page runs, and then the theme that was chosen. */
export function ThemeColour(): ReactNode {
  const { resolvedTheme } = useTheme();
  useEffect(() => {
    for (const meta of document.querySelectorAll<HTMLMetaElement>("meta[name=theme-color]"))
      meta.content = resolvedTheme === "dark" ? COLOURS.dark : COLOURS.light;
  }, [resolvedTheme]);
  return Object.entries(COLOURS).map(([scheme, colour]) => (
    <meta key={scheme} name="theme-color" media={`(prefers-color-scheme: ${scheme})`} content={colour} />
  ));
}
