- name: Report on the controller
  run_once: true
  delegate_to: localhost
  become: false
  block:
    - name: Delete old runs
      ansible.builtin.command:
        argv: [find, "{{ cuda_ab_folder }}/runs", -mindepth, 2, -maxdepth, 2, -type, d,
               -path, "*/runs/host-*/[0-9]*T*Z*", -mtime, "+{{ cuda_ab_keep_days | int }}",
               -exec, rm, -r, "{}", +]
      changed_when: false

    - name: List the hosts that should have run
      ansible.builtin.copy:
        content: "{{ groups[cuda_ab_group | default('all')] | join(newline) }}\n"
        dest: "{{ cuda_ab_folder }}/hosts.txt"
        mode: "0644"
      vars:
        newline: "\n"

    # When every host was to run just now, yesterday's pass does not stand in for tonight's.
    - name: Build the report
      ansible.builtin.command:
        argv: "{{ [cuda_ab_program, 'report', 'runs', '--hosts', 'hosts.txt'] + outputs + (tonight if all_ran else []) }}"
        chdir: "{{ cuda_ab_folder }}"
      vars:
        outputs: [--output, fleet.html, --output, fleet.json, --output, fleet.xml, --output, fleet.prom]
        seconds: "{{ now().timestamp() - cuda_ab_began | float + cuda_ab_clock_lag | float }}"
        tonight: [--stale, "{{ seconds | float / 3600 }}"]
        all_ran: "{{ ansible_limit is not defined and not cuda_ab_timer | bool }}"
      register: cuda_ab_report
      failed_when: cuda_ab_report.rc not in [0, 1, 3]

    - name: Show it
      ansible.builtin.debug:
        var: cuda_ab_report.stdout_lines

    - name: Fail if a host needs attention
      ansible.builtin.assert:
        that: cuda_ab_report.rc != 1
        fail_msg: "Some hosts need attention: see {{ cuda_ab_folder }}/fleet.html"
