"""Runs released runtimes under real cgroups and compares their CPU counts with `cpulens --predict`."""
