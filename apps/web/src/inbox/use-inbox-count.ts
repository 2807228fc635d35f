export function useInboxCount(): number {
  return 0;
}
