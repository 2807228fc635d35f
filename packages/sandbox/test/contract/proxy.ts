import { createHash, randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { createServer as createTcpServer, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { outputOf, type Subject, serve, sh, shareSandbox } from "../support.ts";

const nodeFetch = (url: string): string =>
  `node --input-type=module -e 'console.log(await (await fetch("${url}")).text())'`;

export function describeProxy(subject: Subject): void {
  describe("the proxy", () => {
    const shared = shareSandbox(subject);
    const run = (command: string): Promise<string> => outputOf(shared.sandbox, command);
    const serveEcho = async (): Promise<number> => {
      const server = createServer(async (request, response) => {
        response.end(`${request.method} ${request.headers.host} ${request.url} ${await text(request)}`);
      });
      return (await serve(server, shared)).port;
    };

    test("curl and Node's fetch reach an allowed host, plainly and by CONNECT", async () => {
      const port = await serveEcho();
      const host = `allowed.test:${port}`;
      expect(await run(`curl -sS --path-as-is -d body 'http://${host}/a/../b?c=%2f'`)).toBe(
        `POST ${host} /a/../b?c=%2f body`,
      );
      expect(await run(`echo piped | curl -sS -T - http://${host}/up`)).toBe(`PUT ${host} /up piped`);
      expect(await run(`curl -sS --proxytunnel http://${host}/`)).toBe(`GET ${host} /`);
      expect(await run(nodeFetch(`http://${host}/node`))).toBe(`GET ${host} /node`);
      expect(shared.decisions).toContainEqual({
        host: "allowed.test",
        port,
        outcome: "allowed",
        reason: "Listed.",
      });
    });

    test("a client's plain requests share a connection to each host, which goes with the client", async () => {
      const serveNumbered = (name: string) => {
        const used: Socket[] = [];
        const server = createServer(({ socket }, response) => {
          response.end(`${name}${used.indexOf(socket) + 1 || used.push(socket)} `);
        });
        return serve(server, shared);
      };
      const [one, two] = [await serveNumbered("a"), await serveNumbered("b")];
      const decided = shared.decisions.length;
      const answers = await run(`curl -sS 'http://allowed.test:{${one.port},${two.port}}/[1-20]'`);
      expect(answers).toMatch(/^(a\d+ ){20}(b\d+ ?){20}$/);
      const connections = new Set(answers.split(" ")).size;
      // A slow machine needs more than two, since none is used for long.
      expect(connections).toBeLessThan(40);
      expect(shared.decisions).toHaveLength(decided + connections);
      await expect.poll(() => one.sockets.size + two.sockets.size).toBe(0);
    });

    test("a client that keeps its connection is judged anew, busy or idle", async () => {
      const { port, sockets } = await serve(
        createServer({ keepAliveTimeout: 0 }, (_, response) => response.end()),
        shared,
      );
      const decided = shared.decisions.length;
      const ask = `printf 'HEAD http://allowed.test:${port}/ HTTP/1.1\\r\\nHost: allowed.test\\r\\n\\r\\n' >&3`;
      const command = `exec 3<>/dev/tcp/127.0.0.1/17470; until [ -e /tmp/rest ]; do ${ask}; sed '/^\\r$/q' <&3; done; cat <&3`;
      const id = await shared.sandbox.startBackground({ command, cwd: "/workspace" });
      await expect.poll(() => shared.decisions.length).toBeGreaterThan(decided + 1);
      await run("touch /tmp/rest");
      await expect.poll(() => sockets.size).toBe(0);
      await shared.sandbox.stopBackground(id);
    });

    test("a client asks again when the server drops a connection that was kept", async () => {
      const server = createTcpServer((socket) =>
        socket.once("data", () => {
          socket.once("data", () => socket.destroy()).write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
        }),
      );
      const { port } = await serve(server, shared);
      expect(await run(`curl -sS 'http://allowed.test:${port}/[1-3]'`)).toBe("okokok");
    });

    test("a client of HTTP/1.0 gets no chunks", async () => {
      const server = createServer((_, response) => response.write("first ", () => response.end("second")));
      const { port } = await serve(server, shared);
      expect(await run(`curl -sS --http1.0 --raw http://allowed.test:${port}/`)).toBe("first second");
    });

    test("a refusal is a 403 that names the host", async () => {
      expect(await run("curl -sS -w '%{http_code}' http://Unlisted.TEST./")).toBe(
        "Nightjar refused unlisted.test:80: It is not listed.\n403",
      );
      expect(await run("curl -sv https://unlisted.test/")).toMatch(/403 Forbidden: .*unlisted\.test:443/);
      expect(shared.decisions.at(-1)).toMatchObject({ host: "unlisted.test", port: 443, outcome: "refused" });
    });

    test("a redirect to an unlisted host names that host", async () => {
      const redirect = createServer((_, response) =>
        response.writeHead(302, { location: "http://cdn.test/" }).end(),
      );
      const { port } = await serve(redirect, shared);
      expect(await run(`curl -sSL http://allowed.test:${port}/`)).toContain("refused cdn.test:80");
    });

    test("TLS that names another site than the tunnel's is refused", async () => {
      const { port } = await serve(createTcpServer(), shared);
      const fronted = `curl -sS --connect-to other.test:443:allowed.test:${port} https://other.test/`;
      expect(await run(fronted)).toContain("access denied");
      expect(shared.decisions.at(-1)?.reason).toBe('The TLS handshake names "other.test", not allowed.test.');
      expect(await run(`curl -sS -H 'Host: other.test' http://allowed.test:${port}/`)).toContain(
        'The request names "other.test", not allowed.test.',
      );
    });

    test("an allowed name with a private address is refused", async () => {
      const port = await serveEcho();
      expect(await run(`curl -sS http://rebound.test:${port}/`)).toContain("not a public address");
    });

    test("nothing leaves but through the proxy, and there only to listed ports", async () => {
      let connections = 0;
      const { port } = await serve(createServer().on("connection", () => connections++));
      expect((await sh(shared.sandbox, `curl --noproxy '*' http://127.0.0.1:${port}/`)).exitCode).toBe(7);
      expect(await run(`curl -sS http://allowed.test:${port}/`)).toContain(`refused allowed.test:${port}`);
      expect(await run(`curl -sS http://localhost:${port}/`)).toContain("Nothing in the sandbox listens");
      expect(connections).toBe(0);
    });

    test("an allowed host that is down is a 502", async () => {
      const server = createServer();
      const { port } = await serve(server, shared);
      server.close();
      expect(await run(`curl -sS -w '%{http_code}' http://allowed.test:${port}/`)).toMatch(
        /ECONNREFUSED.*502$/s,
      );
    });

    test("a server in the sandbox wins over the worker's on the same loopback port", async () => {
      const port = await serveEcho();
      expect(await run(`curl -sS http://localhost:${port}/`)).toBe(`GET localhost:${port} /`);
      const server = `require("http").createServer((_, r) => r.end("inside")).listen(${port}, "127.0.0.1", () => console.log("up"))`;
      const id = await shared.sandbox.startBackground({ command: `node -e '${server}'`, cwd: "/workspace" });
      await expect.poll(async () => (await shared.sandbox.readBackground(id))?.output).toContain("up");
      const decided = shared.decisions.length;
      expect(await run(`curl -sS http://localhost:${port}/ http://127.0.0.1:${port}/`)).toBe("insideinside");
      expect(await run(nodeFetch(`http://localhost:${port}/`))).toBe("inside");
      expect(shared.decisions).toHaveLength(decided);
      await shared.sandbox.stopBackground(id);
    });

    test("a client that reads only after its upload hears an early refusal", async () => {
      const answer = "HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n";
      const server = createTcpServer((socket) => socket.once("data", () => socket.write(answer)));
      const { port } = await serve(server, shared);
      const head = `PUT http://allowed.test:${port}/ HTTP/1.1\\r\\nHost: allowed.test\\r\\nContent-Length: 30000000\\r\\n\\r\\n`;
      const upload = `exec 3<>/dev/tcp/127.0.0.1/17470; printf '${head}' >&3; head -c 30000000 /dev/zero >&3 && head -1 <&3`;
      expect(await run(`(${upload})`)).toContain("401");
    });

    test("a protocol upgrade is passed on", async () => {
      const server = createServer().on("upgrade", (request, socket) => {
        socket.end(`HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: talk\r\nPath: ${request.url}\r\n\r\n`);
      });
      const { port } = await serve(server, shared);
      const upgrade = `curl -si -H 'Connection: Upgrade' -H 'Upgrade: talk' http://allowed.test:${port}/chat`;
      expect(await run(upgrade)).toMatch(/101 Go.*Path: \/chat/s);
    });

    test.each(["", "--proxytunnel"])(
      "a slow reader gets all of a reply that ends by closing %s",
      async (flag) => {
        const body = randomBytes(8_000_000);
        const server = createTcpServer((socket) =>
          socket.once("data", () =>
            socket.end(Buffer.concat([Buffer.from("HTTP/1.0 200 OK\r\n\r\n"), body])),
          ),
        );
        const { port } = await serve(server, shared);
        expect(
          await run(`curl -sS ${flag} --limit-rate 20M http://allowed.test:${port}/ | sha256sum`),
        ).toContain(createHash("sha256").update(body).digest("hex"));
      },
    );

    test("a server that talks nonsense, or a request that does, leaves the proxy working", async () => {
      for (const reply of [
        "nonsense\r\n\r\n",
        "HTTP/1.1 000 Odd\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf",
      ]) {
        const { port } = await serve(
          createTcpServer((socket) => socket.resume().end(reply)),
          shared,
        );
        expect((await sh(shared.sandbox, `curl -sf http://allowed.test:${port}/`)).exitCode).not.toBe(0);
      }
      for (const line of [
        "CONNECT a.test:99999",
        "CONNECT a.test:0",
        "CONNECT a!b:80",
        "GET http://a.test:0/",
        "GET /",
        "GET ftp://a.test/",
      ]) {
        const send = `exec 5<>/dev/tcp/127.0.0.1/\${http_proxy##*:}; printf '${line} HTTP/1.0\\r\\n\\r\\n' >&5; head -1 <&5`;
        expect(await run(send)).toMatch(/^HTTP\/1.1 40[03] /);
      }
      expect(await run(`curl -sS http://allowed.test:${await serveEcho()}/`)).toContain("GET");
    });

    test("npm installs from a registry on the worker's localhost", async () => {
      const manifest = { name: "greeting", version: "1.0.0" };
      await shared.sandbox.writeFile("/tmp/package/package.json", Buffer.from(JSON.stringify(manifest)));
      await shared.sandbox.writeFile("/tmp/package/index.js", Buffer.from('module.exports = "hello";'));
      const argv = ["tar", "-C", "/tmp", "-cz", "package"];
      const { stdout: tarball } = await shared.sandbox.exec({
        argv,
        maxOutputBytes: 100_000,
        timeoutMs: 60_000,
      });
      const registry = createServer(({ url, headers }, response) => {
        const versions = {
          "1.0.0": { ...manifest, dist: { tarball: `http://${headers.host}/greeting.tgz` } },
        };
        const packument = JSON.stringify({ name: "greeting", "dist-tags": { latest: "1.0.0" }, versions });
        response.end(url === "/greeting.tgz" ? tarball : packument);
      });
      const { port } = await serve(registry, shared);
      const install = `npm install --silent --no-audit --registry http://localhost:${port} greeting`;
      expect(await run(`${install} && node -p 'require("greeting")'`)).toBe("hello");
    });

    test("git over SSH fails with the cause", async () => {
      for (const remote of ["git@git.test:team/repo.git", "ssh://git@git.test:2222/repo.git"]) {
        expect(await run(`git ls-remote ${remote}`)).toContain("This sandbox has no SSH");
      }
    });
  });
}
