- name: Install the package
  when: cuda_ab_deb | length > 0
  block:
    - name: Make a folder for the package
      ansible.builtin.file:
        path: /var/cache/cuda-ab
        state: directory
        mode: "0755"

    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ cuda_ab_deb }}"
        dest: /var/cache/cuda-ab/cuda-ab.deb
        mode: "0644"

    - name: Install it with apt
      ansible.builtin.apt:
        deb: /var/cache/cuda-ab/cuda-ab.deb

- name: Make the folder for the settings
  ansible.builtin.file:
    path: /etc/cuda-ab
    state: directory
    mode: "0755"

- name: Write the allow-list
  ansible.builtin.copy:
    content: "{{ (['# Written by Ansible.'] + cuda_ab_allow) | join(newline) }}\n"
    dest: /etc/cuda-ab/allow
    mode: "0644"
  vars:
    newline: "\n"
  when: cuda_ab_allow is not none

- name: Install the hooks
  ansible.builtin.copy:
    src: "{{ item.value }}"
    dest: /etc/cuda-ab/{{ item.key }}
    mode: "0755"
  loop: "{{ {'release': cuda_ab_release_hook, 'reserve': cuda_ab_reserve_hook} | dict2items | selectattr('value') }}"

- name: Leave the nights to the host's timer
  when: cuda_ab_timer | bool
  block:
    # systemd takes off the outer quotes as a shell would, and then splits at the inner ones.
    - name: Write the service's options
      ansible.builtin.copy:
        content: |
          NIGHTLY_OPTIONS="--keep {{ cuda_ab_keep | int }}"
          RUN_OPTIONS={{ words | map('string') | map('to_json', ensure_ascii=false) | join(' ') | to_json(ensure_ascii=false) }}
        dest: /etc/default/cuda-ab
        mode: "0644"
      vars:
        words: "{{ ['--label', inventory_hostname] + cuda_ab_run_options }}"

    - name: Start the timer
      ansible.builtin.systemd:
        name: cuda-ab-nightly.timer
        enabled: true
        state: started
