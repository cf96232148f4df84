"""An app that the fault tests add to their workers, to stop them at a chosen step."""
