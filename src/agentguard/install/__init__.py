"""Puts the hooks into a project and checks that they are on."""
