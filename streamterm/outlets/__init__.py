"""Lists and alerts, made fit for other programs: webhooks, chat services and exports."""
