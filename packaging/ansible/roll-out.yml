# Ships one configuration to the hosts of --limit, and fails unless they take it and do no worse than the rest.
#
#   roced_file    the configuration, on this machine
#   roced_agents  the whole fleet, as `rocectl fleet --nodes` takes it. Hosts are named as their agents name themselves
- name: Roll out a configuration of roced
  hosts: all
  gather_facts: false
  become: "{{ roced_become | default(true) }}"
  any_errors_fatal: true
  vars:
    roced_destination: "{{ roced_path | default('/etc/roced/roced.yaml') }}"
  tasks:
    - name: Look for files in conf.d
      ansible.builtin.command:
        argv: [find, -L, "{{ roced_destination | dirname }}", -maxdepth, "2", -path, "*/conf.d/*.yaml"]
      register: roced_included
      changed_when: false
      check_mode: false

    # They may be all that keeps repairs away from a storage port.
    - name: Refuse to drop them
      ansible.builtin.assert:
        that: >-
          'conf.d/' in lookup('file', roced_file | realpath) | from_yaml | dict2items
          | selectattr('key', 'match', '(?i)include$') | map(attribute='value') | join
        fail_msg: >-
          {{ roced_file }} has no `include` of conf.d, so {{ roced_included.stdout_lines | join(', ') }}
          would not apply. Add it, or move what they say into this file and remove them.
      when: roced_included.stdout_lines | length > 0

    - name: Copy the file, if it is valid
      ansible.builtin.copy:
        src: "{{ roced_file | realpath }}"
        dest: "{{ roced_destination }}"
        mode: "0644"
        validate: roced --check-config --config %s

    # Also when the file was there already, since an earlier run may have stopped before this.
    - name: Reload
      ansible.builtin.command: "{{ roced_reload | default('systemctl reload roced') }}"

    - name: Wait until they have it, and watch how they do
      ansible.builtin.command:
        argv: [rocectl, fleet, status, --nodes, "{{ roced_agents }}", --expect, "{{ roced_file | realpath }}",
               --only, "{{ ansible_play_hosts | join(',') }}",
               "--wait={{ roced_wait | default('2h') }}", --soak, "{{ roced_soak | default('10m') }}"]
      delegate_to: localhost
      become: false
      run_once: true
      changed_when: false
