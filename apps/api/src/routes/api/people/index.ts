import type { App, Services } from "../../../services.ts";
import { invitationRoutes } from "./invitations.ts";
import { joinRoutes } from "./join.ts";
import { personRoutes } from "./people.ts";
import { ssoRoutes } from "./sso.ts";
import { teamRoutes } from "./teams.ts";
import { tokenRoutes } from "./tokens.ts";

export function peopleRoutes(app: App, services: Services): void {
  joinRoutes(app, services);
  ssoRoutes(app, services);
  teamRoutes(app, services);
  personRoutes(app, services);
  invitationRoutes(app, services);
  tokenRoutes(app, services);
}
