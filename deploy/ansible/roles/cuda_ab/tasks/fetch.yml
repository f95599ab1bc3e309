- name: Bring the runs to the controller
  vars:
    # The host is told by each run's label, so this only has to be a safe name for a folder.
    folder: "{{ cuda_ab_folder }}/runs/host-{{ inventory_hostname | urlencode | replace('/', '%2F') }}"
  block:
    - name: Pack the runs
      ansible.builtin.command:
        argv: [tar, -czf, /var/lib/cuda-ab/nightly.tar.gz, --exclude=./.*, -C, /var/lib/cuda-ab/nightly, .]
      changed_when: false

    - name: Fetch them
      ansible.builtin.fetch:
        src: /var/lib/cuda-ab/nightly.tar.gz
        dest: "{{ folder }}/.fetched.tar.gz"
        flat: true

    # A run that is already here is never replaced.
    - name: Unpack them
      ansible.builtin.command:
        argv: [tar, -xzf, .fetched.tar.gz, --skip-old-files, --no-same-owner, --no-same-permissions]
        chdir: "{{ folder }}"
      changed_when: false
      delegate_to: localhost
      become: false
