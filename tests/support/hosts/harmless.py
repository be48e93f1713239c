"""The tools that each host offers its model: those that dibs knows how to read, and those that are harmless.

No harmless one writes a file of the repository or starts a shell command, except where a comment says so and the manual
lists it as a limit. A subagent's or a script's own calls come through the hooks one by one.
"""

_OPENCODE = "glob grep read skill task todowrite webfetch"

_OPENCODE_WRITERS = "write edit multiedit apply_patch patch bash background_process dibs_.*"

KNOWN = {
    "claude": "Write Edit MultiEdit NotebookEdit Bash PowerShell Monitor",
    "codex": "apply_patch Bash",
    "gemini": "write_file replace run_shell_command mcp_dibs_.*",
    "opencode": _OPENCODE_WRITERS,
    "copilot": "create edit str_replace_editor apply_patch bash powershell dibs-.*",
    "cline": "editor apply_patch run_commands dibs__.*",
    "qwen": "write_file edit notebook_edit run_shell_command monitor mcp__dibs__.*",
    "droid": "Create Edit MultiEdit ApplyPatch Execute dibs___.*",
    "kilo": _OPENCODE_WRITERS,
    "pi": "write edit bash powershell mcp__dibs__.*",
}

HARMLESS = {
    "claude": """
        Agent CronCreate CronDelete CronList DeferredToolPlaceholder EnterWorktree ExitWorktree ListAgents Read
        ReportFindings ScheduleWakeup SendMessage Skill TaskStop ToolSearch WebFetch WebSearch Workflow mcp__dibs__.*
    """,
    # write_stdin types into a shell that is running, and fires no hook.
    "codex": """
        list_agent_models list_mcp_resource_templates list_mcp_resources read_mcp_resource tool_search view_image
        web_search write_stdin
    """,
    "gemini": """
        activate_skill enter_plan_mode glob google_web_search grep_search invoke_agent list_background_processes
        list_directory read_background_output read_file update_topic web_fetch write_todos
    """,
    "opencode": _OPENCODE,
    "copilot": """
        fetch_copilot_cli_documentation glob grep list_agents list_bash read_agent read_bash session_store_sql
        skill sql stop_bash task tool_search_tool view write_agent
    """,
    "cline": "ask_question fetch_web_content read_files search_codebase spawn_agent team_.* ux_verifier",
    "qwen": """
        agent cron_create cron_delete cron_list enter_worktree exit_worktree get_goal glob grep_search list_agents
        loop_wakeup read_file read_mcp_resource record_artifact report_findings send_message skill task_stop
        tool_call tool_search update_goal web_fetch zoom_image
    """,
    # GenerateDroid writes a new subagent's definition into .factory/droids.
    "droid": """
        ConnectorSearch FetchUrl GenerateDroid GenerateImage Glob Grep LS Loop Read Skill Task TaskOutput TaskStop
        ToolSearch WebSearch slack_post_file
    """,
    "kilo": f"""
        {_OPENCODE} board_post board_read cancel_wakeup cron_create cron_delete cron_list goal kilo_local_recall
        link_pr schedule_wakeup
    """,
    "pi": "read",
}
