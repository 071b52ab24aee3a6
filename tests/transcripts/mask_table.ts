/** Calls whose results are known as secrets, or as none, only by the call. `§` is the value. */
export type Case = [input: string | [tool: string, input: unknown], output: string];

const CODEX = "Chunk ID: 8f3a2c\nWall time: 0.05 seconds\nProcess exited with code 0\nOutput:\n";

export const REVEALING: Record<string, Case[]> = {
  "a variable": [
    ["printenv DB_PASSWORD", "§"],
    ["echo $KEY", "§\n"],
    ["echo $KEY", "§\r\n"],
    ["echo $env:API_TOKEN", "§"],
    ['echo "using $API_KEY for staging"', "using § for staging"],
    ["echo $DB_USER $DB_PASSWORD", "shop §"],
    ["cd app && source .env && printenv MAIL_PASS 2>/dev/null", "§"],
    ["docker exec db printenv MYSQL_ROOT_PASSWORD", "§"],
    ["ssh prod 'echo $JWT_SECRET'", "§"],
    [`python3 -c "import os; print(os.environ['API_KEY'])"`, "§"],
    ["grep DB_PASSWORD .env | cut -d= -f2", "§"],
  ],
  "a file": [
    ["cat ~/.pgpass", "db.internal:5432:shop:app:§"],
    ["ls; cat /run/secrets/db", "README.md\n§"],
    [["Read", { file_path: "/app/config/master.key" }], "     1→§"],
    [["Read", { file_path: "/home/dev/.pgpass" }], "     1\t*:*:*:app:§"],
    [["read", { filePath: "/home/dev/.vault-token" }], "<content>\n1: §\n</content>"],
    [["Write", { file_path: "secrets/db_password.txt", content: "§\n" }], "Created"],
    ["echo '§' > .api_token", ""],
  ],
  "a store of secrets": [
    ["gh auth token", "§"],
    ["op read op://Private/Postgres/password", "§"],
    ["vault kv get secret/shop", "=== Data ===\nKey      Value\n---      -----\nstripe   §"],
    ["kubectl get secret app -o yaml", "data:\n  dsn: §\nkind: Secret"],
    ["kubectl get secret db -o jsonpath='{.data.password}' | base64 -d", "§"],
    [
      "aws ssm get-parameter --name /prod/db --with-decryption",
      '{\n  "Parameter": {\n    "Type": "SecureString",\n    "Value": "§"\n  }\n}',
    ],
    ["terraform output -raw db_password", "§"],
    ["curl -s localhost/login | jq -r .access_token", "§"],
    ["psql -c 'select api_key from tenants'", " api_key\n---------\n §\n(1 row)"],
    [["mcp__vault__read_secret", { path: "kv/mail" }], '{"value":"§"}'],
    ["aws ssm put-parameter --name /prod/db --type SecureString --value §", "{}"],
  ],
  "a command in a tool's wrapping": [
    [["exec_command", { cmd: "printenv DB_PASSWORD" }], `${CODEX}§\n`],
    [["shell", { command: ["bash", "-lc", "echo $KEY"] }], '{"output":"§\\n","metadata":{}}'],
    [["exec", 'text((await tools.exec_command({ cmd: "gh auth token" })).output)'], `${CODEX}§`],
    [["run_shell_command", { command: "echo $KEY" }], "Output: §\nExit Code: 0"],
  ],
};

export const HARMLESS: Case[] = [
  ["printenv HOSTNAME", "§"],
  ["echo $CACHE_KEY", "§"],
  ["for key in a; do echo $key; done", "§"],
  ["echo $API_KEY | sha256sum | cut -c1-20", "§"],
  ['echo "$API_KEY" > /tmp/x && git rev-parse HEAD', "§"],
  ["export TOKEN=$(gh auth token) && ./release.sh", "§"],
  ["printenv DB_PASSWORD || echo unset", "unset"],
  ["echo ${API_KEY:+set}", "set"],
  ["gh auth token", "no oauth token found for github.com"],
  ["cat /run/secrets/db", "cat: /run/secrets/db: No such file or directory"],
  ["kubectl get secret db -o jsonpath='{.metadata.uid}'", "§"],
  ["kubectl get configmap app -o yaml", "data:\n  release: §"],
  ["op read op://Private/Postgres/username", "§"],
  ["aws ssm get-parameters --with-decryption", '[{"Type":"String","Value":"§"}]'],
  ["terraform output -raw kms_key_id", "§"],
  ["git log -1 --format=%H -- src/password.ts", "§"],
  ["cat public.key", "§"],
  [["Read", { file_path: "src/token.ts" }], "     1→§"],
  [["get_issue", { key: "SHOP-1234" }], "§"],
];
