/** A real sshd on loopback, and an `ssh` on the PATH that knows only it. All keys are throwaway. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { script } from "../support/far.ts";
import { type Scratch, until } from "../support/scratch.ts";

/** The destination `devbox` logs in by key, `keyless` has none, and `down` has no server. */
export async function startSshd(s: Scratch): Promise<void> {
  const [host, key] = [join(s.root, "host_key"), join(s.root, "user_key")];
  for (const path of [host, key]) {
    const args = ["-q", "-t", "ed25519", "-N", "", "-f", path];
    assertEquals((await s.run(args, {}, ["ssh-keygen"])).code, 0);
  }
  const [port, closedPort] = freePorts(2);
  const server = s.write(
    "sshd_config",
    `ListenAddress 127.0.0.1:${port}
    HostKey ${host}
    AuthorizedKeysFile ${key}.pub
    PidFile none
    StrictModes no
    PermitUserRC no
    SetEnv HOME=${s.home}`,
  );
  const known = s.write("known_hosts", `test ${Deno.readTextFileSync(`${host}.pub`)}`);
  const client = s.write(
    "ssh_config",
    `Host down
      Port ${closedPort}
    Host keyless
      PubkeyAuthentication no
    Host *
      HostName 127.0.0.1
      Port ${port}
      HostKeyAlias test
      UserKnownHostsFile ${known}
      GlobalKnownHostsFile none
      IdentityFile ${key}
      IdentitiesOnly yes
      IdentityAgent none`,
  );
  script(s, "bin/ssh", `exec /usr/bin/ssh -F ${client} "$@"`);
  s.env.PATH = `${join(s.home, "bin")}:${s.env.PATH}`;

  // As root, sshd needs the folder that its service would have made.
  if (Deno.uid() === 0) Deno.mkdirSync("/run/sshd", { recursive: true });
  const sshd = s.start(["-D", "-e", "-f", server], {}, ["/usr/sbin/sshd"]);
  await until(() => sshd.stderr.includes("Server listening"));
}

function freePorts(count: number): number[] {
  const open = Array.from({ length: count }, () => Deno.listen({ hostname: "127.0.0.1", port: 0 }));
  for (const listener of open) listener.close();
  return open.map(({ addr }) => addr.port);
}
