import type { Http } from "../http.ts";

/** Related calls, reached through one field of the client. */
export class Group {
  protected readonly http: Http;

  constructor(http: Http) {
    this.http = http;
  }
}
