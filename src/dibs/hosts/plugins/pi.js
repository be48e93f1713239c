const HARMLESS = /^(read|grep|find|ls)$/

export default function (pi) {
  const running = new Map()
  const untold = []
  let continued = false

  async function report(event, context, fields) {
    const session = { session_id: context.sessionManager.getSessionId(), cwd: context.cwd }
    const answer = await ask({ hook_event_name: event, ...session, ...fields }, process.pid)
    const text = answer.context ?? warningOnce(answer)
    if (text) untold.push(text)
    return answer
  }

  const news = () => untold.splice(0).join("\n")
  const toolUse = ({ toolName, toolCallId, input }) => ({ tool_name: toolName, tool_use_id: toolCallId, tool_input: input })

  pi.on("session_start", async (_event, context) => void (await report("SessionStart", context)))

  pi.on("before_agent_start", async ({ prompt }, context) => {
    continued = false
    await report("UserPromptSubmit", context, { prompt })
    if (untold.length) return { message: { customType: "dibs", content: news(), display: true } }
  })

  pi.on("tool_call", async (event, context) => {
    if (HARMLESS.test(event.toolName)) return
    const { deny } = await report("PreToolUse", context, toolUse(event))
    if (deny) return { block: true, reason: deny }
    running.set(event.toolCallId, toolUse(event))
  })

  pi.on("tool_result", async (event, context) => {
    const { content, structuredContent } = event
    if (running.delete(event.toolCallId) || (event.toolName === "read" && !event.isError)) {
      // What a script reads is not shown to the model.
      const shown = event.parentToolCallId ? [] : content
      const result = {
        tool_response: shown.map((part) => part.text ?? "").join("\n"),
        has_image: shown.some((part) => part.type === "image"),
      }
      await report("PostToolUse", context, { ...toolUse(event), ...result })
    }
    if (!untold.length || event.parentToolCallId) return
    return { content: [...content, { type: "text", text: news() }], structuredContent }
  })

  // A call that another extension blocks has no result.
  pi.on("tool_execution_end", async ({ toolCallId }, context) => {
    const use = running.get(toolCallId)
    if (running.delete(toolCallId)) await report("PostToolUseFailure", context, use)
  })

  pi.on("agent_before_settle", async ({ entries }, context) => {
    await report("Stop", context, { stop_hook_active: continued })
    if (continued || !untold.length) return
    continued = true
    const message = { type: "custom_message", customType: "dibs", content: news(), display: true }
    return { entries: [...entries, message], continue: true }
  })

  pi.on("agent_settled", async ({ aborted }, context) => void (aborted && (await report("Interrupt", context))))

  // After a reload the same session goes on, and keeps its claims.
  pi.on("session_shutdown", async ({ reason }, context) => void (reason !== "reload" && (await report("SessionEnd", context))))
}
