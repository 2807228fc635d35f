import type { DockerEngine } from "@nightjar/testing/docker-engine";
import { expect, test } from "vitest";
import { countOf, outputOf, type Subject, sh, startOwn } from "../support.ts";

const NO_SUDO = "sudo works only in setup, and only when the repo allows it.";

export function describeSudo(subject: Subject, engine: () => DockerEngine): void {
  test("sudo makes root only where it was asked for, and not in a snapshot of that", async () => {
    const setup = await startOwn(subject.driver, { diskId: "sudo", sudo: true });
    const capabilities = "grep CapEff /proc/self/status | cut -f 2";
    const facts = `
      ${capabilities}; sudo ${capabilities}
      sudo -nEH -u root --preserve-env=A A=1 sh -c 'echo $(id -ru) $(id -G) $HOME $A $SSL_CERT_FILE'
      test "$(sudo sh -c 'echo $https_proxy')" = "$https_proxy" && sudo ls /sys/class/net | grep -c eth
      echo piped | sudo -- tee /etc/added >/dev/null; sudo -u agent whoami; sudo -s echo '$USER' 'a;b'
      sudo readlink /proc/$PPID/fd/0; sudo sh -c 'exit 7'; echo $?; sudo missing; sudo -u nobody id; sudo -Z id
      sudo cp /usr/bin/id /usr/bin/raised; sudo chmod u+s /usr/bin/raised; sudo chmod a+x /opt/nightjar/bin/root`;
    expect((await outputOf(setup, facts)).split("\n")).toEqual([
      ...["0000000000000000", "00000000800000fb", "0 0 /root 1 /var/nightjar/ca-bundle.pem", "0"],
      ...["agent", "root a;b", "7", "sudo: missing: command not found", "sudo: unknown user nobody"],
      "sudo: the sandbox's sudo has no option -Z",
    ]);
    const stopping = new AbortController();
    const waiting = sh(setup, "sudo sleep 4471", { signal: stopping.signal }).catch(() => {});
    await expect.poll(() => countOf(setup, "sleep 4471")).toBe(1);
    stopping.abort();
    await waiting;
    await expect.poll(() => countOf(setup, "sleep 4471")).toBe(0);

    await subject.driver.saveSnapshot("sudo", setup, "with-sudo");
    const events = ["events", "--since", "1", "--until", "0s", "--format", "{{.Action}}"];
    expect(await engine().docker(...events, "--filter", "event=pause", "--filter", "event=commit")).toMatch(
      /^(commit\n?)+$/,
    );
    const task = await startOwn(subject.driver, { diskId: "after", origin: { snapshotId: "with-sudo" } });
    expect(await outputOf(task, "cat /etc/added; raised -u; sudo id")).toBe(`piped\n10001\n${NO_SUDO}`);
    await subject.driver.removeDisk("after");
    await subject.driver.removeSnapshot("with-sudo");
  });
}
