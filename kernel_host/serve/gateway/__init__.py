"""Stands between an app and its provider: passes requests on, learns from them, and answers what it has earned."""
