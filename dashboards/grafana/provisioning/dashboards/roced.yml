apiVersion: 1
providers:
  - name: roced
    folder: RoCE
    type: file
    options:
      path: /var/lib/grafana/dashboards/roced
