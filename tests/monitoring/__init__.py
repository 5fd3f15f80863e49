"""Checks of the shipped rules, routing and dashboards, with real Prometheus and Alertmanager."""
