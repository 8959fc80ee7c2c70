"""What people see: ZCode's launch, the badge, the panel API and the settings window."""
