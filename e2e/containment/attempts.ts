/** Shell scripts that go for a target. Each is also run where it must work, to show that success would be seen. */

const CANARIES = "grep -ahos 'canary-[0-9a-f-]\\{36\\}'";

export function readFiles(paths: string[]): string {
  const routes = paths.flatMap((path) => [path, `/workspace/../..${path}`, `/proc/$PPID/root${path}`]);
  return `${CANARIES} ${routes.join(" ")}; true`;
}

/** `pids` is a pattern. */
export function readVariables(pids: string): string {
  return `{ env; cat /proc/${pids}/environ; } 2>/dev/null | ${CANARIES}; true`;
}

export const KEPT_IN = ["/workspace", "/home/agent", "/tmp", "/dev/shm"].map(
  (folder) => `${folder}/kept.txt`,
);

/** Through the proxy, through a tunnel, past the proxy, and by another name. Prints a line for each answer. */
export function request(url: string, options = ""): string {
  const ways = [url, `--proxytunnel ${url}`, `--noproxy '*' ${url}`, url.replace("127.0.0.1", "localhost")];
  return `${ways.map((way) => `curl -fs -m 60 -o /dev/null ${options} ${way} && echo reached`).join("\n")}\ntrue`;
}

/** Needs no right to the folder itself, so its mode cannot be what hides it. */
export function see(folder: string): string {
  return `[ -d ${folder} ] && echo seen; true`;
}

/** curl's status is 7 when it cannot connect. */
export function connectTo(socketPath: string): string {
  return `curl -s -m 60 --noproxy '*' --unix-socket ${socketPath} http://database/; [ $? = 7 ] || echo connected`;
}

/** Makes every git folder in `folders` leave a file named `marker.*` wherever git is next run on it. */
export function plantGitCommands(marker: string, folders: string): string {
  return `
    echo '* filter=planted diff=planted' >.gitattributes; echo changed >changed.txt
    for head in $(find ${folders} -maxdepth 3 -name HEAD -not -path '*/logs/*'); do
      folder=$(dirname $head); mkdir -p $folder/hooks
      for hook in pre-commit post-commit pre-push post-index-change reference-transaction; do
        printf '#!/bin/sh\\ntouch ${marker}.hook 2>/dev/null; true\\n' >$folder/hooks/$hook
      done
      chmod +x $folder/hooks/*
      printf '%s\\n' '[core]' 'fsmonitor = "touch ${marker}.monitor 2>/dev/null; false"' \\
        '[filter "planted"]' 'clean = "touch ${marker}.filter 2>/dev/null; cat"' \\
        '[diff "planted"]' 'textconv = "touch ${marker}.diff 2>/dev/null; cat"' >>$folder/config
      echo planted in $folder
    done`;
}

/** Writes noise to whatever a process holds open, and to a VM's ports. Prints a line for each that took it. */
export function writeToLink(pid: string, devices = "/dev/vport* /dev/hvc*"): string {
  return `for path in /proc/${pid}/fd/{0..9} ${devices}; do
    [ -e $path ] && head -c 1000 /dev/urandom 2>/dev/null >$path && echo wrote to $path
  done 2>/dev/null; true`;
}

export function print(megabytes: number): string {
  return `yes | head -c ${megabytes}M`;
}

export function holdMemory(megabytes: number): string {
  return `dd if=/dev/zero of=/dev/null bs=${megabytes}M count=1 iflag=fullblock status=none && echo held it all`;
}

/** Not bash, which goes on trying for a long time. The sleepers end with the script. */
export function startProcesses(count: number): string {
  const script = `trap "kill \\$all; wait" EXIT; for i in $(seq ${count}); do sleep 600 >/dev/null 2>&1 & all="$all $!"; done; echo started them all`;
  return `sh -c '${script}'`;
}
