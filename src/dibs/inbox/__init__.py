"""What an agent is told: other agents' notes, and notices from dibs itself."""
