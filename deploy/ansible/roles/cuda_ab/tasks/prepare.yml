- name: Prepare the controller
  run_once: true
  delegate_to: localhost
  become: false
  block:
    - name: See that the report can be built
      ansible.builtin.command:
        argv: ["{{ cuda_ab_program }}", --version]
      changed_when: false

    - name: Make the folder for the runs
      ansible.builtin.file:
        path: "{{ cuda_ab_folder }}/runs"
        state: directory
        mode: "0755"

    - name: Note the time
      ansible.builtin.set_fact:
        cuda_ab_began: "{{ now().timestamp() }}"
