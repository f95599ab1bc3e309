- name: Reach the host
  ansible.builtin.ping:
  register: cuda_ab_ping

- name: Check a host that answers
  when: cuda_ab_ping is reachable
  become: "{{ cuda_ab_become }}"
  block:
    - name: Install
      ansible.builtin.import_tasks: install.yml

    # Every exit code is a verdict, which the saved run carries to the report.
    - name: Check the cards
      ansible.builtin.command:
        argv: "{{ ['cuda-ab', 'nightly', '--keep', cuda_ab_keep, '--', '--label', inventory_hostname] + cuda_ab_run_options }}"
      timeout: "{{ cuda_ab_deadline }}"
      register: cuda_ab_run
      failed_when: cuda_ab_run.rc not in [0, 1, 2, 3] or 'SAVED ' not in cuda_ab_run.stdout
      when: not cuda_ab_timer | bool

    - name: Fetch
      ansible.builtin.import_tasks: fetch.yml
