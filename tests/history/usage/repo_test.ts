import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { repoFinder } from "../../../lib/base/repo.ts";
import { posixTest } from "../../support/scratch.ts";

posixTest("a folder's repository and branch are those that git made", async (s) => {
  const { code, stderr } = await s.shell(`set -e; cd "$HOME"
    git() { command git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always "$@"; }
    for name in shop lib; do git init -qb main $name; git -C $name commit -q --allow-empty -m one; done
    mkdir -p shop/src/cart plain/.git
    git -C shop worktree add -qb fix/cart ../shop-fix
    git -C shop worktree add -q --detach ../shop-old
    git -C shop submodule -q add ../lib vendor
    git -C shop/vendor worktree add -qb patch ../../vendor-patch
    git clone -q --bare lib bare.git
    git -C bare.git worktree add -qb one ../bare-one
    ln -s shop/src link`).finish();
  assertEquals(code, 0, stderr);
  const repoOf = repoFinder();
  for (
    const [folder, root, branch] of [
      ["shop/src/cart", "shop", "main"],
      ["link", "shop", "main"],
      ["shop-fix", "shop", "fix/cart"],
      ["shop-old", "shop", null],
      ["shop/.worktrees/removed", "shop", null],
      ["shop/vendor", "shop/vendor", "main"],
      ["vendor-patch", "shop/vendor", "patch"],
      ["bare-one", "bare.git", "one"],
      ["plain", "plain", null],
      ["gone", "gone", null],
    ]
  ) {
    assertEquals(repoOf(join(s.home, folder)), { root: join(s.home, root), branch }, folder);
  }
  assertEquals(repoOf(""), { root: "", branch: null });
});
