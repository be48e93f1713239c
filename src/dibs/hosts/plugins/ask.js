import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { lstatSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs"
import { connect } from "node:net"
import { homedir } from "node:os"
import { dirname, join, resolve as resolvePath } from "node:path"

// This is the hook's client. In dibs, client/protocol.py describes its messages and client/sockets.py the sockets.
const WINDOWS = process.platform === "win32"
const SOCKETS = WINDOWS ? join(homedir(), "AppData", "Local", "dibs") : `/tmp/dibs-${process.geteuid()}`
const SILENCE = 1000
const UMASK = process.umask()

// Sends a payload to the hook and resolves to its answer. It never rejects, because a failing plugin
// would stop the agent's edits: if dibs is gone or cannot start, it resolves to { broken: true }.
async function ask(payload, pid) {
  try {
    const run = { argv: [...HOOK, `--pid=${pid}`], delivery: randomUUID(), stdin: JSON.stringify(payload) }
    let answer
    for (const name of servers()) answer ??= await askServer(name, run)
    return JSON.parse(answer ?? (await askNewProcess(run))) ?? {}
  } catch {
    return { broken: true }
  }
}

let warned = false

function warningOnce({ broken }) {
  if (!broken || warned) return
  warned = true
  return CANNOT_RUN
}

function attempt(action) {
  try {
    return action()
  } catch {}
}

// The sockets of the repository around this process, then those of the repositories around that.
function servers() {
  const folder = attempt(() => lstatSync(SOCKETS))
  // A request holds our environment, so it must never reach another user's socket.
  if (!folder?.isDirectory() || !(WINDOWS || (folder.uid === process.geteuid() && !(folder.mode & 0o77)))) return []
  const names = attempt(() => readdirSync(SOCKETS)) ?? []
  const found = new Set()
  for (let root = attempt(() => process.cwd()), last; root !== last; last = root, root = dirname(root)) {
    const gitDir = pointedTo(join(root, ".git")) ?? join(root, ".git")
    const commonDir = attempt(() => statSync(pointedTo(join(gitDir, "commondir")) ?? gitDir, { bigint: true }))
    for (const name of names) if (commonDir && name.startsWith(`${commonDir.ino}-`)) found.add(name)
  }
  return found
}

// The path in a one-line file of git's, if this is one.
function pointedTo(file) {
  return attempt(() => resolvePath(dirname(file), readFileSync(file, "utf8").replace(/^gitdir: |[\r\n]+$/g, "")))
}

// Resolves to what the hook prints, or to undefined if this server does not answer.
function askServer(name, { argv, delivery, stdin }) {
  const variables = Object.entries(process.env).map(([key, value]) => `${key}=${value}`)
  const fields = ["dibs1", delivery, process.cwd(), UMASK, argv.length, ...argv, ...variables, "", stdin]
  const request = Buffer.from("size" + fields.join("\0"))
  request.writeUInt32BE(request.length - 4)
  return new Promise((resolve) => {
    const socket = connect(WINDOWS ? `\\\\.\\pipe\\dibs-${name}` : join(SOCKETS, name))
    let received = Buffer.alloc(0)
    const finish = (answer) => {
      socket.destroy()
      resolve(answer)
    }
    // Spare later hooks a server that is dead or hung. One that runs again lists itself anew.
    const unlist = () => finish(void attempt(() => rmSync(join(SOCKETS, name))))
    socket.setTimeout(SILENCE, unlist)
    socket.on("error", ({ code }) => (code === "ECONNREFUSED" || code === "ENOENT" ? unlist() : finish()))
    socket.on("close", () => finish())
    socket.on("data", (chunk) => {
      received = Buffer.concat([received, chunk])
      const start = received.indexOf("=") + 10
      if (start < 10 || received.length < start) return
      const end = start + received.readUInt32BE(start - 8)
      if (received.length >= end) finish(received.toString("utf8", start, end))
    })
    socket.write(request)
  })
}

function askNewProcess({ argv: [program, ...words], delivery, stdin }) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, [...words, `--delivery=${delivery}`], {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: 30_000,
      windowsHide: true,
    })
    const chunks = []
    child.on("error", reject)
    child.on("close", () => resolve(Buffer.concat(chunks).toString()))
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", reject)
    child.stdin.end(stdin)
  })
}
