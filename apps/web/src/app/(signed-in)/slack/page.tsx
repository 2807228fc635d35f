export { SlackPage as default } from "../../../slack/slack-page.tsx";
