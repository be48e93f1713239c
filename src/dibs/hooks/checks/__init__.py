"""What a hook checks before a call runs. Each check gathers facts and puts them to a guard."""
