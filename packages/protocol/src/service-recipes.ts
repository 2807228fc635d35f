import type { Service } from "./repo-environment.ts";

/** Services to start from. Their data is thrown away, so they never wait for the disk. */
export const SERVICE_RECIPES = {
  postgres: {
    name: "postgres",
    command: [
      "# Debian keeps the server's programs off PATH.",
      'PATH="$PATH:$(ls -d /usr/lib/postgresql/*/bin 2>/dev/null | sort -V | tail -n 1)"',
      'initdb --pgdata="$SERVICE_DIR" --username=postgres --auth=trust --encoding=UTF8 --no-sync >/dev/null',
      'exec postgres -D "$SERVICE_DIR" -h 127.0.0.1 -p 5432 -k /tmp -c fsync=off',
    ].join("\n"),
    ready: 'grep -q ^ready "$SERVICE_DIR/postmaster.pid"',
    variables: {
      DATABASE_URL: "postgresql://postgres@127.0.0.1:5432/postgres",
      PGHOST: "127.0.0.1",
      PGPORT: "5432",
      PGUSER: "postgres",
    },
  },
  redis: {
    name: "redis",
    command:
      'exec "$(command -v redis-server || command -v valkey-server || echo redis-server)" ' +
      '--bind 127.0.0.1 --port 6379 --dir "$SERVICE_DIR" --save ""',
    ready: "exec 3<>/dev/tcp/127.0.0.1/6379; echo PING >&3; head -n 1 <&3 | grep -q PONG",
    variables: { REDIS_URL: "redis://127.0.0.1:6379" },
  },
} as const satisfies Record<string, Service>;
