"""Snapshots: tracked documents for teammates' agents, the same on every machine."""
