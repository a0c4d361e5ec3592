"""The Qt interface. Only this package imports Qt, and only the GUI thread mutates state."""
