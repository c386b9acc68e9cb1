"""Bare scripts for the core of a build, each run as `python SCRIPT STUDY OUT`.

They keep no archive, check nothing, and read only the workload's own clean files.
"""
