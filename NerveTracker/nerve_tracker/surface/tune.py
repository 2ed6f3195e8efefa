import numpy as np
P=np.array([2.8,0.04,5,1.0])
blur=0.6;blur0=0.3;blur1=0.9;out_mm=1.2;out_sec=0.8;var_mm=2.5;var_sec=1.5;in_mm=2.0
temper=0.5;rad=0.02;radk=1.;bend=0.015;bend_mm=4.;oval=.05;lump=.015;ard=2.;corr=3.;rounds=3;its=3;damp=0.5
