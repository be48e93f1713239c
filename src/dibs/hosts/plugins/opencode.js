const HARMLESS = /^(read|glob|grep|list|webfetch|todowrite|skill|task|question)$/
const QUESTION = /^(permission|question)\.(asked|replied|rejected)$/

export const Dibs = async ({ directory }) => {
  const sessions = new Map()
  const running = new Set()

  // A subagent is a session of its own, whose parent is named only when it is created.
  function open(id, parent) {
    if (!sessions.has(id)) {
      const root = parent ? open(parent).root : id
      sessions.set(id, { root, queue: Promise.resolve(), untold: [], questions: new Set() })
      report("session.created", { sessionID: id })
    }
    return sessions.get(id)
  }

  // OpenCode does not wait for its event listeners, so a queue keeps each session's reports in order.
  function report(hook, input, output) {
    const session = open(input.sessionID)
    session.queue = session.queue.then(async () => {
      const answer = await ask({ hook, input, output, root: session.root, cwd: directory }, process.pid)
      const text = answer.context ?? warningOnce(answer)
      if (text) session.untold.push(text)
      return answer
    })
    return session.queue
  }

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const prompt = parts?.find((part) => part.type === "text" && !part.synthetic)?.text
      if (sessionID) await report("chat.message", { sessionID }, { prompt })
    },

    "tool.execute.before": async (input, output) => {
      if (HARMLESS.test(input.tool)) return
      const { deny } = await report("tool.execute.before", input, output)
      if (deny) throw new Error(deny)
      running.add(input.callID)
    },

    "tool.execute.after": async (input, output) => {
      if (running.delete(input.callID) || input.tool === "read") {
        await report("tool.execute.after", input, { output: output?.output, attachments: output?.attachments?.length })
        // The end of a call says that the agent is at work, but a parallel call may still wait for the person.
        if (open(input.sessionID).questions.size) await report("asked", { sessionID: input.sessionID })
      }
      // A tool's result is the one place where the model can be told something.
      const text = output && open(input.sessionID).untold.splice(0).join("\n")
      if (text && Array.isArray(output.content)) output.content.push({ type: "text", text })
      else if (text) output.output += `\n\n${text}`
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (!sessionID) return
      env[`DIBS_${HOST.toUpperCase()}_SESSION`] = sessionID
      env[`DIBS_${HOST.toUpperCase()}_ROOT`] = open(sessionID).root
    },

    event: async ({ event: { type, properties } }) => {
      const { info, part, sessionID = info?.id } = properties ?? {}
      if (type === "session.created") {
        open(info.id, info.parentID)
      } else if (part?.state?.status === "error" && running.delete(part.callID)) {
        // A tool that fails gets no "after" hook.
        const { tool, callID, sessionID, state } = part
        await report("tool.execute.after", { tool, callID, sessionID, args: state.input })
      } else if (QUESTION.test(type) && sessions.has(sessionID)) {
        const { questions } = open(sessionID)
        if (type.endsWith(".asked")) questions.add(properties.id)
        else questions.delete(properties.requestID)
        await report(questions.size ? "asked" : "answered", { sessionID })
      } else if ((type === "session.idle" || type === "session.deleted") && sessions.has(sessionID)) {
        open(sessionID).questions.clear()
        await report(type, { sessionID })
      }
    },

    dispose: async () => {
      const roots = new Set([...sessions.values()].map((session) => session.root))
      await Promise.all([...roots].map((sessionID) => report("session.deleted", { sessionID })))
    },
  }
}
