const HARMLESS = /^(read_files|search_codebase|fetch_web_content|ask_question|spawn_agent)$/
// After three seconds Cline drops a plugin's answer and restarts it.
const PATIENCE = 2800
const TOO_SLOW = { appendContext: "dibs: the hook did not answer in time, so this call was not checked." }
// A plugin in a child process may be restarted, so there its pid says nothing about the agent.
const PID = process.send ? 0 : process.pid

// One copy of this plugin may serve several sessions, and hooks are not told which one is calling.
// An agent belongs to its parent's session, or else to the one that was set up last.
const sessions = new Map()
const running = new Set()
let latest

function sessionOf({ agentId, parentAgentId }) {
  if (!sessions.has(agentId)) sessions.set(agentId, sessions.get(parentAgentId) ?? latest)
  return sessions.get(agentId)
}

function report(hookName, snapshot, use) {
  const agent = { agent_id: snapshot.agentId, parent_agent_id: snapshot.parentAgentId, iteration: snapshot.iteration }
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PATIENCE, hookName === "tool_call" ? TOO_SLOW : {})
    ask({ hookName, ...sessionOf(snapshot), ...agent, [hookName]: use }, PID)
      .then(resolve)
      .then(() => clearTimeout(timer))
  })
}

function promptOf({ messages }) {
  const content = messages?.findLast((message) => message.role === "user")?.content
  const text = Array.isArray(content) ? content.find((part) => part.type === "text")?.text : content
  return typeof text === "string" ? text.replace(/<\/?user_input[^>]*>/g, "") : ""
}

export default {
  name: "dibs",
  manifest: { capabilities: ["hooks"] },

  setup(_api, context) {
    const session = {
      sessionContext: { rootSessionId: context.session?.sessionId },
      workspaceRoots: [context.cwd ?? context.workspaceInfo?.rootPath ?? process.cwd()],
    }
    latest = session
    context.onDispose?.(() => ask({ hookName: "session_shutdown", ...session }, PID))
  },

  hooks: {
    beforeRun: ({ snapshot }) => report("agent_start", snapshot, { prompt: promptOf(snapshot) }),
    afterRun: ({ snapshot }) => report("agent_end", snapshot),

    async beforeTool({ snapshot, toolCall: { toolCallId: id, toolName: name }, input }) {
      if (HARMLESS.test(name)) return
      const answer = await report("tool_call", snapshot, { id, name, input })
      if (!answer.skip) running.add(id)
      return answer.broken ? { appendContext: warningOnce(answer) } : answer
    },

    async afterTool({ snapshot, toolCall: { toolCallId: id, toolName: name }, input, result }) {
      if (!running.delete(id) && name !== "read_files") return
      return report("tool_result", snapshot, { id, name, input, output: result?.output })
    },
  },
}
