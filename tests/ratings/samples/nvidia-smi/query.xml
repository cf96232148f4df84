<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<nvidia_smi_log>
	<timestamp>Tue Nov  3 09:00:00 2026</timestamp>
	<driver_version>570.86.15</driver_version>
	<attached_gpus>1</attached_gpus>
	<gpu id="00000000:18:00.0">
		<product_name>NVIDIA H200</product_name>
		<mig_mode><current_mig>Disabled</current_mig></mig_mode>
		<fb_memory_usage><total>143771 MiB</total></fb_memory_usage>
		<ecc_mode><current_ecc>Enabled</current_ecc></ecc_mode>
		<ecc_errors>
			<volatile><dram_uncorrectable>2</dram_uncorrectable></volatile>
			<aggregate><dram_uncorrectable>9</dram_uncorrectable></aggregate>
		</ecc_errors>
		<temperature><gpu_temp>31 C</gpu_temp></temperature>
		<gpu_power_readings><current_power_limit>700.00 W</current_power_limit></gpu_power_readings>
	</gpu>
</nvidia_smi_log>
