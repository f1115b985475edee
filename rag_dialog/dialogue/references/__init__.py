"""Dynamic references: functions whose text answers a message that matches their intent."""
