/** Where to go after signing in. Anyone can write the link, so it may only lead within this site. */
export function returnUrl(signInUrl: string): string {
  const { origin, searchParams } = new URL(signInUrl);
  const wanted = URL.parse(searchParams.get("next") ?? "/", origin);
  return wanted?.href.startsWith(`${origin}/`) ? wanted.href : `${origin}/`;
}

export function signInPath({ pathname, search }: Location): string {
  return pathname + search === "/" ? "/sign-in" : `/sign-in?next=${encodeURIComponent(pathname + search)}`;
}
