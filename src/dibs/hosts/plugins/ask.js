import { spawn } from "node:child_process"

// Sends a payload to the hook and resolves to its answer. It never rejects, and resolves to {} if dibs
// is broken or gone, because a failing plugin would stop the agent's edits.
function ask(payload, pid) {
  return new Promise((resolve, reject) => {
    const [program, ...words] = HOOK
    const child = spawn(program, [...words, `--pid=${pid}`], {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: 30_000,
      windowsHide: true,
    })
    const chunks = []
    child.on("error", reject)
    child.on("close", () => resolve(Buffer.concat(chunks).toString()))
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", reject)
    child.stdin.end(JSON.stringify(payload))
  })
    .then((text) => JSON.parse(text) ?? {})
    .catch(() => ({}))
}
