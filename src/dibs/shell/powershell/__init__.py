"""Reading a PowerShell command without running it. Programs such as git are read as they are in Bash."""
