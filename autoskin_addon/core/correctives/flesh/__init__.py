"""Correctives that keep a body's volume at its joints."""
