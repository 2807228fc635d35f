import { useQueryClient } from "@tanstack/react-query";

export const SLACK_KEY = ["slack"];
/** In session storage. */
export const OFFER_ITEM = "nightjar.slack-offer";

export function useRefreshSlack(): () => Promise<void> {
  const queryClient = useQueryClient();
  return () => queryClient.invalidateQueries({ queryKey: SLACK_KEY });
}
