"""Workbooks as their users see them. calamine reads the values, and a module for each kind what it leaves out."""
