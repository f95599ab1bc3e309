# Installs cuda-ab, checks the hosts in batches, fetches their runs and builds the report.
# The settings are in roles/cuda_ab/defaults/main.yml.
- name: Prepare the report
  hosts: "{{ cuda_ab_group | default('all') }}"
  gather_facts: false
  tasks:
    - name: Note the time, and make the folder
      ansible.builtin.import_role:
        name: cuda_ab
        tasks_from: prepare

- name: Check the hosts
  hosts: "{{ cuda_ab_group | default('all') }}"
  gather_facts: false
  serial: "{{ cuda_ab_batch | default(50) }}"
  # Ansible stops when a whole batch is lost. Here a lost host is a line in the report.
  ignore_unreachable: true
  tasks:
    - name: Check one host
      block:
        - name: Install, run and fetch
          ansible.builtin.import_role:
            name: cuda_ab
      rescue:
        - name: Leave it for the report to name
          ansible.builtin.debug:
            msg: "It has no run from tonight."

- name: Report
  hosts: "{{ cuda_ab_group | default('all') }}"
  gather_facts: false
  tasks:
    - name: Build the report
      ansible.builtin.import_role:
        name: cuda_ab
        tasks_from: report
